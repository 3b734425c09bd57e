"""What the Keras and PyTorch networks share: parameters, loss, optimiser and schedule."""
