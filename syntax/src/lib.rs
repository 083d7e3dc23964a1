//! Lossless syntax for PTX, PTXPlus, SASS listings and `cuobjdump` dumps.
