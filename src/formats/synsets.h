#pragma once

#include <string>
#include <vector>

namespace tercel {

/// If the first name looks like an ImageNet synset code, replaces each code with its name: "n01484850" becomes
/// "great_white_shark". Other names stay.
void translate_synsets(std::vector<std::string>& names);

/// ImageNet's 1000 classes in their usual order, named likewise.
std::vector<std::string> imagenet_names();

}  // namespace tercel
