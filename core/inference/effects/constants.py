"""What the method and its wording share. It imports nothing, so that the pages need not load the models."""

STEP = "effects"
OTHER_SIDE = {"self": "partner", "partner": "self"}
POWER = 0.8
STRETCH_SHARE = 0.1  # Of the family-wise error, that which is spent on effects in only a stretch of the conversation.
SPLIT_SHARE = 0.1  # And that which is spent on effects only within or only between people, where they recur.
ALIKE = 0.5  # The correlation from which two findings are shown together.
FENCE = 2.2  # Interquartile ranges, after Hoaglin and Iglewicz (1987). For normal values that is 3.6 SD from the mean.
