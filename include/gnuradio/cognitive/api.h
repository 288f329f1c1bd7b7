#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_cognitive_EXPORTS
#define COGNITIVE_API __GR_ATTR_EXPORT
#else
#define COGNITIVE_API __GR_ATTR_IMPORT
#endif
