"""The settings of training, of selection and of reading a pool. Each is declared once, for every interface."""
