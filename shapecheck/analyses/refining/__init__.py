"""The steps of `refine`: what is proved, which types the ops then allow, and the text."""
