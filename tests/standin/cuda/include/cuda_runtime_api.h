// Only so that kjudge can read the toolkit's version.
#define CUDART_VERSION 13000
