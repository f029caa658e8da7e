"""The colours that the pictures share."""

BLUE = "#1f5fa8"
PALE_BLUE = "#9db4cf"
ORANGE = "#d9730d"
GREY = "#444444"
