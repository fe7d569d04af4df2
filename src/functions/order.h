#pragma once

#include "types/order.h"
