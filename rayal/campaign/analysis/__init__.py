"""What a campaign's report says. Everything here only reads the campaign."""
