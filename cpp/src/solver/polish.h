#pragma once

// Most passes may be drafts: products in single precision, which take half the time. They leave an
// error in each column of P. But a result rests on few combinations of the columns: the components
// and their y. One pass in double precision polishes those, and later drafts add only small
// corrections, in which their error does not show.

#include "solver/search.h"

namespace tcakit {

// The relative error that drafts have left in each pair's embedding and in its residual.
Vec draft_errors(const Search& search, const Trial& trial);

// Takes a pass in double precision on the directions in which that error lies, unless a sample of
// that pass's rows shows the error to be small enough.
void polish(Search& search, const Trial& trial);

}  // namespace tcakit
