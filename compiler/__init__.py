"""A compiler from any integer `.tflite` to C. It knows nothing of blood pressure."""
