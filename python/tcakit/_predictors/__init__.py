"""TransferClassifier and TransferRegressor."""
