"""What makes a chart faulty, or at odds with the ranking guidelines."""
