#pragma once

#include "pirp/benchmark.hpp"
#include "pirp/capacity.hpp"
#include "pirp/cluster.hpp"
#include "pirp/devices.hpp"
#include "pirp/error.hpp"
#include "pirp/export.hpp"
#include "pirp/io.hpp"
#include "pirp/model.hpp"
#include "pirp/observations.hpp"
#include "pirp/version.hpp"
