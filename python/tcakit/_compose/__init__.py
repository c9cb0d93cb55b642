"""Adapting with scikit-learn's own estimators: the scaler, adapted models and pipelines."""
