vspec_layer(runtime vspec_plan CURL::libcurl)
