#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace pirp {

/// A file in a folder of its own, which goes when the test ends.
class ScratchFile : public testing::Test {
 protected:
  ScratchFile() { std::filesystem::create_directory(folder); }
  ~ScratchFile() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] std::string holding(std::string_view text) const {
    std::ofstream(path) << text;
    return path;
  }
  [[nodiscard]] std::string contents() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("pirp-io-" + std::to_string(getpid()));
  std::string path = folder / "file";
};

}  // namespace pirp
