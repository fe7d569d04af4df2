/* The store types. Other layers reach them through store.h. */
#pragma once

#include "stores/store.h"

extern const StoreClass local_store_class, file_store_class, datagen_store_class,
    blackhole_store_class, kafka_store_class, postgres_store_class;

extern const PropertySpec no_store_properties[];
