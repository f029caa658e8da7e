#pragma once

#include <string>
#include <vector>

namespace pirp {

struct DeviceStatus {
  std::string name;  ///< "cpu" or "cuda".
  bool available = false;
  std::string detail;  ///< What it is, or why it cannot run here.
};

std::vector<DeviceStatus> devices();

}  // namespace pirp
