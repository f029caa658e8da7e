#pragma once

#include "pirp/capacity.hpp"
#include "pirp/devices.hpp"
#include "pirp/error.hpp"
#include "pirp/model.hpp"
