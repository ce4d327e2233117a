/* Marks what libtercel and libtercel_c export, for C++ and for C. */
#pragma once

#define TERCEL_API __attribute__((visibility("default")))
#define TERCEL_C_API __attribute__((visibility("default")))
