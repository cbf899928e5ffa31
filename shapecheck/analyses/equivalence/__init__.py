"""The parts of `equiv`: walk both functions, line the walks up, and replay a difference."""
