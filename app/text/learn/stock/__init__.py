"""Finding stock text: boilerplate, fixed openings and a bot's lines."""
