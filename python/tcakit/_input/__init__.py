"""The one way in: rows, labels, domains, weights and column labels are read and matched here."""
