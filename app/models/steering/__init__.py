"""What a training is told of its topics: labelled rows and seed lists."""
