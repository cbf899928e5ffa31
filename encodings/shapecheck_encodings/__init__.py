"""What each op requires and gives, one module or package per dialect."""
