"""The virtual GPU. It knows no exercise and no front end."""
