"""What the product computes. Each stage declares its parameters once, for every interface."""
