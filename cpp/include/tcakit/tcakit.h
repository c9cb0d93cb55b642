#pragma once

#include "tcakit/chunked.h"
#include "tcakit/chunked_predictor.h"
#include "tcakit/corrector.h"
#include "tcakit/errors.h"
#include "tcakit/fit.h"
#include "tcakit/model.h"
#include "tcakit/options.h"
#include "tcakit/pairwise.h"
#include "tcakit/predictor.h"
#include "tcakit/runtime.h"
#include "tcakit/statistics.h"
#include "tcakit/views.h"
