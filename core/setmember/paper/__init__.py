"""The two experiments of Hespanhol and Aswani's paper, as data and as pictures."""
