// Something for g++ to compile: <regex> instantiates templates many levels deep.
#include <iostream>
#include <map>
#include <regex>
#include <string>

int main()
{
	const std::regex request(R"((GET|POST) (\S+) (\d{3}))");
	std::map<std::string, int> hits;
	std::smatch match;
	for (std::string line; std::getline(std::cin, line);)
		if (std::regex_search(line, match, request))
			hits[std::regex_replace(match.str(2), std::regex("[0-9]+"), "N")]++;
	for (const auto &[path, count] : hits)
		std::cout << count << ' ' << path << '\n';
}
