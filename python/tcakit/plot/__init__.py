"""Pictures of an adaptation. Each function takes and returns Matplotlib axes."""

from tcakit.plot._before_after import before_after
from tcakit.plot._class_shares import class_shares
from tcakit.plot._column_drift import column_drift
from tcakit.plot._comparison import comparison
from tcakit.plot._spectrum import spectrum

__all__ = ["before_after", "class_shares", "column_drift", "comparison", "spectrum"]
