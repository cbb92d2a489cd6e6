cdef extern from "platform.h":
    const char *syn_vector_path()


def vector_path():
    return syn_vector_path().decode()
