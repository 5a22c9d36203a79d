vspec_layer(runtime vspec_common CURL::libcurl)
