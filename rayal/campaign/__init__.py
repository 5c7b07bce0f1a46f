"""A campaign: settings, a log of events, the state replayed from it, rounds and deliveries."""
