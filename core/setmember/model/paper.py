"""The four modes of Hespanhol and Aswani's switched system, equations (20) to (23).

A1 is stable and the others are not. The noise is uniform on [−1, 1]⁴.
"""

import numpy as np

from setmember.arrays import read_only

A1 = read_only(np.array([[0.76, 0, 1.6, 1.6], [0, 0.78, 0, 1.6], [0, 0, 0.79, 0], [0, 0, 0, 0.79]]))
A2 = read_only(np.array([[0, 1.1, 0, 0], [1.1, 0, 0, 0], [0, 0, 1.1, 0], [0, 0, 0, 1.1]]))
A3 = read_only(np.array([[0.91, 0.7, 0, 0], [0.7, 0, 0, 0], [0, 0, 0.28, 0], [0, 0, 0, 1.05]]))
A4 = read_only(np.array([[0, 0, 0.98, 0], [0, 0, 0, 0.77], [0.98, 0, 0.56, 0], [0, 0.84, 0, 0.14]]))
MODES = (A1, A2, A3, A4)
