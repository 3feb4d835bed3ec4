"""The map around the notes: kiai, the preview point, hit sounds and the song at other rates."""
