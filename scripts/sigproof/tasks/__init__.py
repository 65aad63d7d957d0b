"""A task is a design (one arm or two) with an endpoint (time to event, or binary). Only this package asks which."""
