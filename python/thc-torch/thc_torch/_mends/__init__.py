"""What is changed inside Python: a module for each thing that is mended."""
