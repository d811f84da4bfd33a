// SPDX-License-Identifier: GPL-2.0
/* Reads a file with JsonCpp, which is a shared library, and prints it again. */
#include <fstream>
#include <iostream>
#include <json/json.h>

int main(int argc, char **argv)
{
	Json::Value document;

	if (argc != 2) {
		std::cerr << "usage: " << argv[0] << " FILE\n";
		return 2;
	}
	std::ifstream(argv[1]) >> document;
	std::cout << document.toStyledString();
	return 0;
}
