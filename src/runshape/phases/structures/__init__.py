"""What an interval's vector counts."""
