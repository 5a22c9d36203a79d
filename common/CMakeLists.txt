vspec_layer(common PkgConfig::YAML PkgConfig::JANSSON OpenSSL::Crypto Iconv::Iconv)
