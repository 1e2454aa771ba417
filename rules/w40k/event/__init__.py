"""One list prepared against many opponents, on many layouts."""
