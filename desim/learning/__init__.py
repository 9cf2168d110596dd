"""Dispatch as a sequence of choices: features, rewards and the Gymnasium environment. No torch."""
