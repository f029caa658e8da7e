#include "pirp/model.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "host/model/file/spec.hpp"
#include "pirp/error.hpp"

namespace pirp {

Model Model::from_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char block[4096]; file && std::ssize(text) <= model::kMaxFileBytes;) {
    text.append(block, file.read(block, sizeof block).gcount());
  }
  if (!file && !file.eof()) throw InputError(path + ": " + std::strerror(errno));
  return from_text(text, path);
}

Model Model::from_text(const std::string& toml, const std::string& name) {
  Model model;
  model.spec_ = std::make_shared<const model::Spec>(model::read_spec(toml, name));
  return model;
}

const model::Spec& Model::spec() const {
  if (!spec_) throw InputError("the model is empty: make it with Model::from_file or Model::from_text");
  return *spec_;
}

Model& Model::set(const std::string& name, const std::vector<double>& values) {
  model::Spec changed = spec();
  changed.set(name, values);
  spec_ = std::make_shared<const model::Spec>(std::move(changed));
  return *this;
}

}  // namespace pirp
