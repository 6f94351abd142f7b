// The headers whose functions are in the registry, each with its title in the reference. See
// "dsl/registry/registry.h".
#pragma once

// clang-format off
#include <ingot/creation.h>      // Making arrays
#include <ingot/grids.h>         // Grids and triangles
#include <ingot/elementwise.h>   // Elementwise functions
#include <ingot/formulas.h>      // Elementwise formulas
#include <ingot/views.h>         // Views
#include <ingot/manipulation.h>  // Joining, shifting and padding
#include <ingot/stacking.h>      // Stacking and splitting
#include <ingot/gather.h>        // Gathers and scatters
#include <ingot/reductions.h>    // Reductions
#include <ingot/nan.h>           // Reductions that skip NaN
#include <ingot/statistics.h>    // Statistics
#include <ingot/scans.h>         // Running totals
#include <ingot/sorting.h>       // Sorting and searching
#include <ingot/counting.h>      // Counting
#include <ingot/segments.h>      // Segments and keys
#include <ingot/positions.h>     // Positions
#include <ingot/products.h>      // Products
#include <ingot/linalg.h>        // Linear algebra
#include <ingot/sparse.h>        // Sparse matrices
#include <ingot/calculus.h>      // Calculus on samples
#include <ingot/fft.h>           // Fourier transforms
#include <ingot/signal.h>        // Convolution, windows and interpolation
#include <ingot/filters.h>       // Filters of signals
#include <ingot/ndimage.h>       // Images
#include <ingot/random.h>        // Random numbers
// clang-format on
