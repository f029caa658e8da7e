#pragma once

#include <string>
#include <vector>

namespace pirp {

struct DeviceStatus {
  std::string name;        ///< "cpu" or "cuda".
  bool available = false;  ///< It solved a few small problems rightly.
  std::string detail;      ///< What it is, or why it cannot run here.
  bool present = false;    ///< The hardware is there. One that is present and not available has failed.
};

std::vector<DeviceStatus> devices();

}  // namespace pirp
