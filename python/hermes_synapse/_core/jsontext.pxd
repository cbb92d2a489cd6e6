cpdef bytes encode(value, str what, Py_ssize_t limit)
