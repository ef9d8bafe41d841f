"""Shipping a pressure model: quantization, the model files and the device library."""
