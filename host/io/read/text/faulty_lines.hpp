// The refusals that matrices and tables of data share.
#pragma once

#include "host/io/read/input_file.hpp"

namespace pirp::io {

struct LineLength {
  Index line, cells;
};

[[noreturn]] inline void refuse_length(const InputFile& file, LineLength odd, LineLength usual,
                                       std::string_view advice = "") {
  file.fail("line {} has {}, but line {} has {}{}", odd.line, counted(odd.cells, "cell"), usual.line,
            usual.cells, advice);
}

[[noreturn]] inline void refuse_commented_row(const InputFile& file, Index line) {
  file.fail(
      "line {} could be a comment, or a row whose label starts like one. Quote the label, or remove the line",
      line);
}

}  // namespace pirp::io
