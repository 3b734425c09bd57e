"""The step `robust`: what would steer a whole forecast, and will not come again."""
