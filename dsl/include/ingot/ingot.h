// The whole of Ingot's C++ interface, but for <ingot/format.h>.
#pragma once

#include <ingot/access.h>
#include <ingot/accounting.h>
#include <ingot/arena.h>
#include <ingot/array.h>
#include <ingot/borrow.h>
#include <ingot/creation.h>
#include <ingot/device.h>
#include <ingot/dtype.h>
#include <ingot/elementwise.h>
#include <ingot/error.h>
#include <ingot/eval_into.h>
#include <ingot/gather.h>
#include <ingot/grids.h>
#include <ingot/index.h>
#include <ingot/io.h>
#include <ingot/manipulation.h>
#include <ingot/program.h>
#include <ingot/random.h>
#include <ingot/reductions.h>
#include <ingot/scalar.h>
#include <ingot/scans.h>
#include <ingot/shape.h>
#include <ingot/stats.h>
#include <ingot/strided_view.h>
#include <ingot/views.h>
